
# These GPUs need different overrides and their node numbers were not known, so the kernel is asked.
# The runtime counts CPUs as nodes and skips the GPUs that it cannot open.
buildkit_overrides() (
    nodes="${BUILDKIT_SYSROOT:-}/sys/class/kfd/kfd/topology/nodes"
    folder=-1
    number=0
    while folder=$((folder + 1)) && [ -d "$nodes/$folder" ]; do
        values=$(cat "$nodes/$folder/properties" 2>/dev/null) || continue
        version=$(echo "$values" | sed -n 's/^gfx_target_version //p')
        render="${BUILDKIT_SYSROOT:-}/dev/dri/renderD$(echo "$values" | sed -n 's/^drm_render_minor //p')"
        if echo "$values" | grep -q '^simd_count [1-9]' && ! [ -w "$render" ]; then
            continue
        fi
        for pair in "$@"; do
            if [ "${pair%=*}" = "$version" ]; then
                echo "HSA_OVERRIDE_GFX_VERSION_$number=${pair#*=}"
            fi
        done
        number=$((number + 1))
    done
)
for buildkit_name in $(buildkit_overrides @PAIRS@); do
    export "${buildkit_name?}"
done
unset -f buildkit_overrides
unset buildkit_name
