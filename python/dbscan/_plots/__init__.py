"""Drawing results with Matplotlib, which is imported on first use."""
