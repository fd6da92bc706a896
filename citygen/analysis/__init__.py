"""Reading a built city: its costs, its maps and its single buildings."""
