# What a worker is not sent, as regular expressions that are searched in "/PATH/IN/THE/FOLDER". A folder's path
# ends in a slash. Leaving out too much costs time and nothing else: a file that fails on a worker is
# compiled on the head.
root:
  # GPU libraries and their kernels are nine tenths of the root, and only the linker reads them.
  - ^/usr/lib/[^/]+/(rocblas|hipblaslt|miopen|openblas-\w+)/
  - /lib(roc|hip|MIOpen|amd_comgr)[^/]*\.so[^/]*$
  - \.a$
  # Programs and libraries that no compile starts.
  - ^/usr/lib/python3/dist-packages/.*\.(pyc?|pyi|so)$
  - /(llvm-exegesis|llvm-tblgen|c-index-test|obj2yaml|yaml2obj)$
  - ^/usr/bin/(git|perl[\d.]*)$
  - /(libclang-\d+|libLLVM\.so\.19|libamdhip64|libhsa-|lib(hwa|a|t|l|ub)san\.|liblapack|libperl)[^/]*$
  - ^/usr/lib/git-core/
  - ^/usr/lib/llvm-19/lib/[^/]+$  # omp.h is in a folder below
  - ^/(var|usr/share/(doc|locale|man|perl))/.
tree:
  - \.(o|a|d|so(\.\d+)*|whl|pch|lock|state|ninja|log|jsonl)$
  - \.(pyc?|pyi|ipynb|pt|ptl|pkl|md|rst|html|png|jpe?g|gif|svg|pdf|mp4|wav|zip|gz|expect|csv)$
  - /(\.git/|__pycache__/|\.ninja_\w+|compile_commands\.json)$
