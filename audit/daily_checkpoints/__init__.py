"""The checkpoint that is made each day, kept in a folder, and held against the database the day after."""
