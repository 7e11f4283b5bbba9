"""Other setups: standards, remedies, and the advice on them."""
