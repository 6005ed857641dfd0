# What a worker is not sent, as regular expressions that are searched in "/PATH/IN/THE/FOLDER". Leaving out
# too much costs time and nothing else: a file that fails on a worker is compiled on the head.
root:
  # GPU libraries and their kernels are nine tenths of the root, and only the linker reads them.
  - ^/usr/lib/[^/]+/(rocblas|hipblaslt|miopen|openblas-\w+)/
  - /lib(roc|hip|MIOpen|amd_comgr)[^/]*\.so[^/]*$
  - \.a$
  - ^/usr/lib/python3/dist-packages/.*\.(pyc?|pyi|so)$
  - /llvm-exegesis$
  - ^/(var|usr/share/(doc|locale|man))/.
tree:
  - \.(o|a|d|so(\.\d+)*|whl|pch|lock|state|ninja|log|jsonl)$
  - \.(pyc?|pyi|ipynb|pt|ptl|pkl|md|rst|html|png|jpe?g|gif|svg|pdf|mp4|wav|zip|gz|expect|csv)$
  - /(\.git|\.ninja_\w+|__pycache__|compile_commands\.json)$
