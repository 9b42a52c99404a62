"""The methods: each says how a batch of points moves."""
