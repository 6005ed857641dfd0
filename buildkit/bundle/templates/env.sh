# shellcheck shell=sh
# The environment for @GPUS@.
# Use it with:  . ./env.sh

# An override left over from elsewhere would rename the GPU, and an empty one stops the runtime.
unset HSA_OVERRIDE_GFX_VERSION
for buildkit_name in $(env | sed -n 's/^\(HSA_OVERRIDE_GFX_VERSION_[0-9][0-9]*\)=.*/\1/p'); do
    unset "$buildkit_name"
done
unset buildkit_name

@VARIABLES@
