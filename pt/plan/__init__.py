"""Plans. A command decides everything first, as plain data, and one transaction then applies it."""
