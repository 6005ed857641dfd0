# Known failures at run time. buildkit/diagnose/catalogue.py describes the keys.
format: 1
failures:
  - id: bitsandbytes-library-name
    title: bitsandbytes looks for a library under another name
    patterns:
      - 'Configured ROCm binary not found'
      - 'binary not found at [^\n]{0,400}libbitsandbytes_rocm'
      - 'Could not find the bitsandbytes (?:ROCm|CUDA) binary at [^\n]{0,400}libbitsandbytes_rocm'
      - 'libbitsandbytes_rocm\d+\.so: cannot open shared object'
    cause: >-
      The file is named after the ROCm that built it, but is looked up by `torch.version.hip`. Some
      releases also get that name wrong: they turn ROCm 7.10 into 80.
    fixes:
      - support: upstream
        text: >-
          Set `BNB_ROCM_VERSION` to the number in the name of the `libbitsandbytes_rocm*.so` that you
          have, or rebuild with `-DROCM_VERSION` set to torch's.
    reports: [https://github.com/bitsandbytes-foundation/bitsandbytes/pull/1878]

  - id: bitsandbytes-old-branch
    title: bitsandbytes was built from an abandoned branch
    patterns: ['undefined symbol: _Z\d+__device_stub__kOptimizer']
    cause: The `multi-backend-refactor` branch leaves this kernel undefined.
    fixes:
      - support: confirmed
        text: Build bitsandbytes from its main branch.
    reports: [https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1955]

  - id: no-code-for-gpu
    title: The binaries hold no code for this GPU
    patterns:
      - 'hipErrorNoBinaryForGpu'
      - 'Unable to find code object for all current devices'
      - 'invalid device function'
      - 'hipErrorInvalidDeviceFunction'
      - '(?:HIP|ROCm) error: no kernel image is available'
      - 'No compatible code objects found for'
    unless: 'GeForce|\bsm_\d\d'
    cause: HIP loads only code built for the exact name that the GPU reports, and a library has none for $gpu.
    fixes: &no-code
      - &vega-apu
        gpus: [gfx90c]
        support: confirmed
        text: >-
          `export HSA_OVERRIDE_GFX_VERSION=9.0.0`, so that the APU takes gfx900 code. It worked on a
          5600G and a 5825U with ROCm 5.4 and 5.5. Newer wheels may hold no gfx900 code either.
      - &rdna2
        gpus: [gfx1031, gfx1032]
        support: confirmed
        text: >-
          `export HSA_OVERRIDE_GFX_VERSION=10.3.0`, so that the card takes gfx1030 code. If it is set
          already, check that the process inherits it: notebooks, desktop launchers and unexported fish
          variables lose it. Setting it in `os.environ` before `import torch` works everywhere.
      - gpus: [gfx1010]
        support: confirmed
        text: >-
          Use a PyTorch built for gfx1010 (Arch's package worked), and never override 10.3.0: RDNA1
          cannot run RDNA2 code, and that trick ended with ROCm 5.2. From ROCm 6.1 no override should be
          needed; before it, use 10.1.0.
      - gpus: [gfx1011, gfx1012, gfx1013]
        support: unconfirmed
        text: Never override 10.3.0, since RDNA1 cannot run RDNA2 code.
      - &other-override
        route: override
        except: [gfx90c, gfx1031, gfx1032]
        support: unconfirmed
        text: >-
          `export HSA_OVERRIDE_GFX_VERSION=$override`, so that $gpu takes $target code. The wheels must
          hold $target code, and the variable must reach the process.
      - &build
        route: served
        support: unconfirmed
        text: >-
          `buildkit wheels --arch $arch` builds wheels for the GPU, rocBLAS kernels included.
          `buildkit verify PATH --arch $arch` names the libraries of an installation that lack its code.
      - &refused
        route: refused
        support: unresolved
        text: 'buildkit has no safe target for $gpu. $reason'
    reports:
      - https://github.com/ROCm/ROCm/issues/2216
      - https://github.com/ROCm/legacy-rocm-build/issues/2536
      - https://github.com/pytorch/pytorch/issues/132570

  - id: crash
    title: The program crashed, perhaps for lack of code for this GPU
    last_resort: true
    patterns: ['Segmentation fault', 'SIGSEGV']
    gpus: [gfx902, gfx909, gfx90c, 'gfx101?', 'gfx103[1-6]']
    unless: 'unable to execute command|internal compiler error|frontend command failed'
    cause: >-
      A crash can have any cause. On $gpu a known one is that some ROCm releases crash, with no
      message, when a library lacks the GPU's code or an override makes it run another family's.
    fixes: *no-code
    reports: [https://github.com/ROCm/ROCm/issues/1587]

  - id: shared-object-initialization
    title: HIP could not load a code object
    patterns: ['shared object initialization failed', 'hipErrorSharedObjectInitFailed']
    cause: >-
      Not established. It was reported on a Ryzen 2500U (gfx902) with the 9.0.0 override. One guess is
      XNACK: Vega APUs often run with it on, while AMD's code is built with it off.
    fixes:
      - support: unresolved
        text: >-
          The reporter found no fix. Another gfx902 machine did run PyTorch on ROCm 7.2, but was only
          mostly stable, with kernel parameters and lowered clocks.
      - gpus: [gfx902, gfx909, gfx90c]
        support: unconfirmed
        text: >-
          Try `HSA_XNACK=0`, or code that accepts both modes, which `buildkit wheels --arch $arch` builds.
    reports: [https://github.com/ROCm/ROCm/issues/2216, https://github.com/ROCm/legacy-rocm-build/issues/6380]

  - id: rocblas-no-kernels
    title: rocBLAS has no kernels for this GPU
    patterns:
      - 'TensileLibrary\w{0,40}\.(?:dat|yaml): (?:No such file|Illegal seek)'
      - 'Cannot read \S{0,400}TensileLibrary'
      - '(?:Illegal seek|No such file or directory) for GPU arch'
    cause: >-
      rocBLAS reads its kernels from files named after the GPU, and this copy has none for $gpu.
      Rebuilding PyTorch alone does not add them.
    fixes:
      - gpus: [gfx906]
        support: confirmed
        text: >-
          Copy the `*gfx906*` files of Arch's rocBLAS package into the `rocblas/library` folder in use,
          or build rocBLAS for gfx906. ROCm 6.3 still had them.
      - gpus: [gfx900]
        support: unconfirmed
        text: >-
          Use a rocBLAS built for gfx900. That cures the same error on gfx906; the gfx900 report has no fix.
      - *vega-apu
      - *rdna2
      - *other-override
      - *build
      - *refused
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/4625, https://github.com/pytorch/pytorch/issues/179865]

  - id: miopen-headers-missing
    title: MIOpen cannot compile a kernel without the C++ headers
    patterns: ['fatal error: [''‘]\w+[''’] file not found']
    needs: 'HIPRTC_ERROR_COMPILATION|MIOpen\(HIP\): Error'
    replaces: [cxx-headers-missing, miopen-compile]
    cause: MIOpen compiles its kernels on first use, and this machine lacks the C++ standard headers.
    fixes:
      - support: confirmed
        text: '`sudo apt install libstdc++-12-dev`, or the package for the newest GCC that is installed.'
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/1889]

  - id: miopen-compile
    title: MIOpen failed to compile a kernel
    patterns: ['MIOpen[^\n]{0,200}HIPRTC_ERROR_COMPILATION', 'MIOpen[^\n]{0,300}Code object build failed']
    cause: >-
      MIOpen compiles its kernels on first use, and the compiler's own error, which follows this line,
      tells why that failed. Missing C++ headers and a clash of typedefs (on gfx1032) have both been
      seen. This log shows no missing header.
    fixes:
      - support: unconfirmed
        text: >-
          Read the `error:` line that follows. `torch.backends.cudnn.enabled = False` avoids MIOpen, at
          the price of slower convolutions.
    reports: [https://github.com/ROCm/TheRock/issues/6258]

  - id: hipblaslt-unsupported
    title: PyTorch chose hipBLASLt on a GPU that it does not support
    patterns: ['Attempting to use hipBLASLt on an? unsupported architecture(?!! Overriding)']
    cause: PyTorch builds of October 2024 lost their fallback to hipBLAS.
    fixes:
      - support: confirmed
        text: Move to a PyTorch that includes change 138267.
      - support: unconfirmed
        text: '`TORCH_BLAS_PREFER_HIPBLASLT=0` helped some programs and not others.'
    reports: [https://github.com/pytorch/pytorch/issues/138067]

  - id: hipblaslt-fallback
    title: PyTorch fell back from hipBLASLt to hipBLAS
    severity: warning
    patterns: ['Overriding blas backend to hipblas']
    cause: hipBLASLt does not support $gpu. This is only a warning, and does not explain a failure.
    fixes:
      - support: unconfirmed
        text: Nothing needs fixing. `TORCH_BLAS_PREFER_HIPBLASLT=0` should silence it.
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/4440]

  - id: device-permission
    title: This user may not open the GPU's device files
    patterns:
      - '/dev/kfd[^\n]{0,30}(?:Permission denied|Operation not permitted)'
      - '/dev/dri/renderD\d+[^\n]{0,30}Permission denied'
      - 'Permission denied: .?/dev/(?:kfd|dri/renderD)'
      - 'is not member of "(?:render|video)" group'
    cause: The user is not in the group that owns `/dev/kfd` and the render node.
    fixes:
      - support: confirmed
        text: >-
          `sudo usermod -aG render,video "$$USER"`, then log in again. A container needs the render
          group as well. The confirmation came as one step of a reinstall.
    reports: [https://github.com/ROCm/ROCm/issues/2216]

  - id: driver-missing
    title: The GPU's compute driver is not available
    patterns: ['ROCk module is NOT (?:loaded|live)', '/dev/kfd[^\n]{0,30}No such file']
    cause: The amdgpu kernel module is not loaded, or this is a container that was not given `/dev/kfd`.
    fixes:
      - support: unconfirmed
        text: >-
          Run `sudo modprobe amdgpu` and read `sudo dmesg`. Start a container with
          `--device /dev/kfd --device /dev/dri`.

  - id: override-malformed
    title: HSA_OVERRIDE_GFX_VERSION has a value that the runtime rejects
    patterns: ['HSA_OVERRIDE_GFX_VERSION [^\n]{0,40}is invalid']
    replaces: [runtime-refuses-gpu, no-gpu-visible]
    cause: The runtime takes three decimal numbers with dots, and does not start with anything else, even an empty value.
    fixes:
      - support: unconfirmed
        text: '`unset HSA_OVERRIDE_GFX_VERSION`. `buildkit doctor` gives the right value, if the GPU needs one.'

  - id: runtime-refuses-gpu
    title: The ROCm runtime does not start
    patterns: ['HSA_STATUS_ERROR: A generic error has occurred']
    cause: >-
      The message is generic. Its known cause is ROCm 7 with a Polaris (gfx803) or older card in the
      machine: the runtime rejects that card, and every other GPU disappears with it.
    fixes:
      - support: confirmed
        text: >-
          With such a card, go back to ROCm 6.4, which is what `buildkit wheels` uses. No override or
          PyTorch build helps on ROCm 7.
      - support: upstream
        text: Newer runtimes keep the other GPUs working. Polaris itself still needs a patched runtime.
    reports: [https://github.com/ROCm/clr/issues/269]

  - id: polaris-wrong-numbers
    title: NaN or wrong results on Polaris
    patterns: ['(?i:\bnan\b|wrong (?:result|value|number))']
    gpus: [gfx803]
    cause: >-
      rocBLAS of ROCm 3.7 to 4.5 has faulty assembly kernels for gfx803. A model can also reach NaN by
      itself; `buildkit selftest` tells the two apart.
    fixes:
      - support: confirmed
        text: >-
          Rebuild rocBLAS without its `r9nano_*.yaml` logic files, or use ROCm 3.5.1. One user still
          saw NaN afterwards.
    reports: [https://github.com/ROCm/rocBLAS/issues/1172]

  - id: pcie-atomics
    title: The GPU's PCIe link lacks atomics
    patterns:
      - 'the operation cannot be performed in the present state'
      - 'hipErrorIllegalState'
      - 'Pcie atomics not enabled'
    cause: >-
      Kernels that can call back to the host need PCIe atomics, which this CPU, board or slot does not
      pass. In PyTorch 2.0 even a sum is such a kernel. `buildkit doctor` checks the link.
    fixes: &atomics
      - support: confirmed
        text: Use torch 1.13 with ROCm 5.2.
      - support: upstream
        text: For ROCm 5.7 and later, use a PyTorch that includes change 113098.
    reports: [https://github.com/pytorch/pytorch/issues/103973]

  - id: black-images
    title: Generated images are black
    last_resort: true
    patterns: ['(?i:black images?)']
    gpus: [gfx900, gfx906]
    cause: On a Radeon VII this was the only sign of a host without PCIe atomics. It has other causes too.
    fixes: *atomics
    reports: [https://github.com/pytorch/pytorch/issues/103973]

  - id: pcie-atomics-refused
    title: The kernel refused the card for lack of PCIe atomics
    patterns: ['PCI rejects atomics']
    cause: gfx8 cards, and gfx10 or later with old firmware, get no compute node on a link without atomics.
    fixes:
      - support: unconfirmed
        text: Move the card to a PCIe 3 slot wired to the CPU. On gfx10 and later, update linux-firmware first.

  - id: gpu-hang
    title: The GPU hung
    patterns: ['reason\s*:\s*GPU Hang', 'MES failed to respond to msg', 'amdgpu[^\n]{0,40}ring \w[\w.]{0,20} timeout']
    cause: >-
      The GPU stopped answering, which has many causes. On the Radeon 780M (gfx1103) a known one is the
      scheduler firmware stalling while queues are evicted.
    fixes:
      - gpus: [gfx1103]
        support: unresolved
        text: >-
          No fix is known, and native builds hang as well as overridden ones. One user had page faults
          with override 11.0.0 and a frozen machine with 11.0.2.
      - except: [gfx1103]
        support: unconfirmed
        text: Run `buildkit doctor` to rule out a wrong override, and `buildkit selftest` to find the operation that hangs.
    reports: [https://github.com/lamikr/rocm_sdk_builder/issues/141]

  - id: page-fault
    title: The GPU touched memory that is not mapped
    patterns: ['Memory access fault by GPU', 'amdgpu[^\n]{0,40}\[gfxhub\d?\] (?:no-retry |retry )?page fault']
    cause: >-
      Many faults print this line, a wrong override and a bug in a kernel among them. One known cause
      is linux-firmware 20251125, which broke Strix Halo (gfx1151) and was withdrawn.
    fixes:
      - support: confirmed
        text: If linux-firmware is version 20251125, go back to 20251111.
      - support: unconfirmed
        text: Otherwise run `buildkit doctor` to rule out a wrong override, then `buildkit selftest`.
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/5616]

  - id: gpu-asleep
    title: The GPU may have failed to wake from power saving
    patterns:
      - 'amdgpu[^\n]{0,80}resume of IP block \S{1,20} failed'
      - 'amdgpu_device_ip_resume failed'
      - 'no answer from the first copy'
      - 'hipMemcpy\w{0,10}(?:\(\))? (?:hangs|never returns)'
    cause: >-
      An idle card that fails to resume prints no error in the program: its first copy just never
      returns. This was seen on the second of two RX 7900 XTX cards.
    fixes:
      - support: confirmed
        text: >-
          Boot with `amdgpu.ppfeaturemask=0xffff3fff amdgpu.runpm=0x0`. The two were only tried together,
          and not on an APU. `HSA_ENABLE_SDMA=0` did not help.
    reports: [https://github.com/ROCm/ROCm/issues/2418]

  - id: apu-memory
    title: The APU may use only its small firmware reservation
    patterns:
      - 'HIP out of memory[^\n]{0,80}GPU \d+; (?:[\d.]+ MiB|[12]\.00 GiB|1024\.00 MiB) total capacity'
      - 'HIP out of memory[^\n]{0,80}total capac\w+ of (?:[\d.]+ MiB|[12]\.00 GiB)'
    replaces: [out-of-memory]
    cause: >-
      So small a total is typical of an APU. Older kernels allocate only from the video memory that the
      firmware sets aside, often 512 MiB, however much RAM is free.
    fixes:
      - support: confirmed
        text: Preload the force-host-alloction-APU allocator (that is its spelling), which takes system RAM instead.
      - support: unconfirmed
        text: >-
          Or move to Linux 6.10 or later, which lets an APU use shared (GTT) memory, or raise the UMA
          frame buffer size in the firmware if it shows that setting.
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/2014]

  - id: out-of-memory
    title: The GPU ran out of memory
    patterns: ['HIP out of memory', 'HIP error: out of memory', 'hipErrorOutOfMemory']
    cause: The program asked for more memory than the GPU had free.
    fixes:
      - support: unconfirmed
        text: >-
          Use a smaller batch or model. On an APU, `buildkit doctor` shows how much memory the GPU may
          use and how to raise it.

  - id: cuda-torch
    title: This is not a ROCm build of PyTorch
    patterns:
      - 'Found no NVIDIA driver on your system'
      - 'Torch not compiled with CUDA enabled'
      - 'ROCM used to build PyTorch: N/A'
    cause: >-
      `torch.version.hip` is None in this build. Usually a later `pip install` replaced the ROCm wheel
      with the default one, which is for CUDA.
    fixes:
      - support: confirmed
        text: >-
          Reinstall the ROCm wheel; no override helps. A buildkit bundle's `./install.sh` does that, and
          pins it.
    reports: [https://github.com/YanWenKun/ComfyUI-Docker/issues/187]

  - id: no-gpu-visible
    title: HIP sees no GPU
    last_resort: true
    patterns: ['No HIP GPUs are available', 'hipErrorNoDevice', 'no ROCm-capable device is detected']
    cause: >-
      PyTorch says no more than this when the user may not open `/dev/kfd`, when the driver is missing,
      and when an override is empty or unknown.
    fixes:
      - support: unconfirmed
        text: Run `buildkit doctor`, which tells these apart. Most often the user must join the `render` and `video` groups.

  - id: executable-stack
    title: An old ROCm library asks for an executable stack
    patterns: ['cannot enable executable stack as shared object requires']
    cause: glibc 2.41 and later refuse to load such a library, and those of ROCm before 6.1 are marked so.
    fixes:
      - support: confirmed
        text: >-
          In `torch/lib`, run `patchelf --clear-execstack libamdhip64.so libhiprtc.so`. If the error
          names another library, clear that one.
    reports: [https://github.com/easydiffusion/easydiffusion/issues/1921]

  - id: old-libstdcxx
    title: The libstdc++ in use is too old
    patterns: ['version .(?P<name>(?:GLIBCXX|CXXABI)_[\d.]+). not found']
    cause: >-
      The copy that was loaded lacks $name. In a conda environment, conda's copy hides the system's
      newer one.
    fixes:
      - support: confirmed
        text: >-
          With conda, make `$$CONDA_PREFIX/lib/libstdc++.so.6` a link to the system's copy. Installing
          conda-forge's GCC 12.1 cured the import too, but broke linking later.
    reports: [https://github.com/ROCm/legacy-rocm-build/issues/3914]

  - id: old-glibc
    title: This system's glibc is older than the wheels need
    patterns: ['version .(?P<name>GLIBC_[\d.]+). not found']
    cause: A library needs $name, and glibc cannot be upgraded apart from the distribution.
    fixes:
      - support: unconfirmed
        text: Install a buildkit bundle with its `./install.sh`, then start Python as `buildkit run -- python`.
