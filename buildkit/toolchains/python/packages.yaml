# What builds import, for every Python but the managed root's. `buildkit lock --pythons` resolves this into
# lock.json. Versions follow the root's where they can, so that every Python generates the same code.
pythons: ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
platforms: [manylinux_2_28_x86_64, manylinux_2_27_x86_64, manylinux2014_x86_64, manylinux1_x86_64]
packages:
  # To build.
  - numpy==2.0.2; python_version == "3.9"
  - numpy==2.2.4; python_version >= "3.10" and python_version < "3.14"
  - numpy==2.3.4; python_version >= "3.14"
  - packaging==25.0
  - pip==25.1.1
  - pyyaml==6.0.3
  - setuptools==78.1.1
  - six==1.17.0
  - typing_extensions==4.13.2
  - wheel==0.45.1
  # requests, and what it needs.
  - requests==2.32.5
  - certifi==2025.1.31
  - charset_normalizer==3.4.4
  - idna==3.10
  - urllib3==2.5.0
  # For scikit-build-core.
  - exceptiongroup==1.2.2; python_version < "3.11"
  - tomli==2.0.2; python_version < "3.11"
  # For `import torch`.
  - filelock==3.18.0
  - fsspec==2025.3.2
  - jinja2==3.1.6
  - markupsafe==3.0.3
  - mpmath==1.3.0
  - networkx==3.2.1
  - sympy==1.13.3
