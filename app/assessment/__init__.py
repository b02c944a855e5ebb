"""Derives answers and advice from the evidence about a drive model. No I/O and no clock."""
