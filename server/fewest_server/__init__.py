"""The engine behind `fewest`, and the gRPC service around it."""
