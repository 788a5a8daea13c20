"""Experiments and wording that several claims share. No claim is defined here."""
