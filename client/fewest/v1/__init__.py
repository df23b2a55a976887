"""Stubs of the wire contract, written by ``python proto/generate.py``."""
