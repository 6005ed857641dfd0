# The runtime root: Python, a shell, and what manylinux wheels expect of a system. Each is a package of the
# toolchain's lock, and the list holds their dependencies too, but for the package manager's.
format: 1
packages:
  [base-files, bash, ca-certificates, coreutils, dash, debianutils, findutils, gcc-14-base, grep, gzip, libacl1,
   libatomic1, libattr1, libbz2-1.0, libc-bin, libc6, libcap2, libdb5.3t64, libexpat1, libffi8, libgcc-s1,
   libgmp10, libgomp1, liblzma5, libncursesw6, libpcre2-8-0, libpython3-stdlib, libpython3.13-minimal,
   libpython3.13-stdlib, libreadline8t64, libselinux1, libsqlite3-0, libssl3t64, libstdc++6, libsystemd0,
   libtinfo6, libuuid1, libzstd1, mawk, media-types, netbase, openssl, openssl-provider-legacy, python3,
   python3-minimal, python3-pip-whl, python3-setuptools-whl, python3-venv, python3.13, python3.13-minimal,
   python3.13-venv, readline-common, sed, tar, tzdata, zlib1g]

# Those of the lock's links that lead to these packages.
links: [usr/bin/awk, usr/bin/python, usr/bin/which]
