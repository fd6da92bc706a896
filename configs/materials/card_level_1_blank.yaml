# Everything comes from card.yaml.
