"""What one person wants to see of a task, and when: snoozes and mentions. Neither is on the record."""
