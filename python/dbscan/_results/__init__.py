"""What the public functions return, and its stored form."""
