"""What, in a change to each kind of model, loosens control. It compares two versions and runs nothing."""
