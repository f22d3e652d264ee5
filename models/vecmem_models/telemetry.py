"""Importing this turns off the telemetry of ONNX Runtime, which reads the setting as it loads."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
