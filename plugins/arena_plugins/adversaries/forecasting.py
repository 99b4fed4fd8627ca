"""Adversaries that choose forecasts and outcomes."""

FORECASTING: dict[str, type] = {}
