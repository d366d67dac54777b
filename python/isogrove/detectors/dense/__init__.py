"""What the methods other than the forest share: a standardised matrix, and algebra on it."""
