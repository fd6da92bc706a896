"""One function for each rule that divides or routes scopes.

Each takes the rule's settings, the scopes, the shared context and a salt for its random picks. It yields pairs
of an output's name and the scopes that go there.
"""
