"""What people with no account can do: send in a public start form, and answer a task by its link."""
