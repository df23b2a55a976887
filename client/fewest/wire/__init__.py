"""Conversion between the Python models and the messages of `fewest.v1`, for both ends."""
