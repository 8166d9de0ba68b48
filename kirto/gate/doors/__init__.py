"""A door says how to read a call and how to word a refusal. The pipeline does the rest."""
