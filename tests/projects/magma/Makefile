include make.inc

generate:
	./tools/codegen.py CMake.src.$(BACKEND)
