"""What a source holds, and a config drafted from that."""
