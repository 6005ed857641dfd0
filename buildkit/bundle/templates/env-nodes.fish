
# These GPUs need different overrides and their node numbers were not known, so the kernel is asked.
# The runtime counts CPUs as nodes and skips the GPUs that it cannot open.
begin
    set -l nodes "$BUILDKIT_SYSROOT/sys/class/kfd/kfd/topology/nodes"
    set -l folder 0
    set -l number 0
    while test -d "$nodes/$folder"
        set -l values (cat "$nodes/$folder/properties" 2>/dev/null)
        set folder (math $folder + 1)
        set -q values[1]; or continue
        set -l isa (string replace -f 'gfx_target_version ' '' -- $values)
        set -l minor (string replace -f 'drm_render_minor ' '' -- $values)
        if string match -qr '^simd_count [1-9]' -- $values; and not test -w "$BUILDKIT_SYSROOT/dev/dri/renderD$minor"
            continue
        end
        set -l override (string replace -rf "^$isa=" '' -- @PAIRS@)
        if set -q override[1]
            set -gx HSA_OVERRIDE_GFX_VERSION_$number $override
        end
        set number (math $number + 1)
    end
end
