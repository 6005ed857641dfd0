# The environment for @GPUS@.
# Use it with:  source env.fish

# An override left over from elsewhere would rename the GPU, and an empty one stops the runtime.
# A universal variable belongs to every shell, so it is hidden here by an unexported one, not erased.
begin
    set -l name
    for name in (set --names | string match -r '^HSA_OVERRIDE_GFX_VERSION(?:_[0-9]+)?$')
        set -eg $name
        if set -qU $name
            set -gu $name
        end
    end
end

@VARIABLES@
