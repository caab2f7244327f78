"""A package manager for plank agent profiles."""

__version__ = "0.1.0"
