"""Finding identifiers in what a call carries, and blocking, rewriting or flagging them."""
