"""The one batched simulator."""
