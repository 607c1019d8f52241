"""Candidate variant calls with their features: from tables and VCFs, and back to a VCF."""
