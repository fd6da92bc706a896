"""Modelled facades: rulesets turn walls into textured quads and instanced meshes.

A scope is a rectangle on a wall, a flat roof or an underside. A rule divides a scope, routes it to another rule,
or fills it. `loading` reads a ruleset into a graph of rules, `start_scopes` makes the first ones, `running` sends
them through the graph, and `filling` turns the filled scopes into meshes.
"""
