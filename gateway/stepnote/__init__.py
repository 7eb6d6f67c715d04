"""Timed steps with sourced notes, from a how-to or experiment video."""

from stepnote import telemetry as _telemetry

_telemetry.opt_out()
