"""What is handed back. All of it can be written again from the gradebook."""
