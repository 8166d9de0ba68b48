"""What is inside a file. Files come from strangers, so they are parsed only in `child_process`."""
