"""Find, download and run ONNX models. Heavy libraries are imported only by what runs them."""
