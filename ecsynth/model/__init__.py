"""What is believed about programs, and what is asked of them."""
