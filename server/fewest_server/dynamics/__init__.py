"""Endorsement dynamics (Kawakatsu, Chodrow, Eikmeier and Larremore, PNAS 118, 2021)."""
