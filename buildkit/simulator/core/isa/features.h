// How the chips differ, beyond which instructions they have. LLVM knows that.
#pragma once

#include <string_view>

#include "base.h"

struct Features {
    // Which instructions with a 16-bit result leave the register's other half alone.
    enum class KeepsHigh : u8 { None, Marked, All };
    // Which accesses to LDS must be aligned to their size.
    enum class AlignsLds : u8 { None, All, WideAcrossUnits };

    // Instructions
    bool add_writes_carry = false;     // v_add_u32 is what later chips call v_add_co_u32
    bool has_typed_names = false;      // global_load_b32 for global_load_dword, and so on
    bool packs_work_item_ids = false;  // all three in v0
    bool half_loads_clear = false;     // a d16 load clears the register's other half
    bool m0_limits_lds = false;
    bool extremes_flush = true;  // v_min and v_max obey the denormal mode
    bool cmpx_writes_only_exec = false;
    bool buffers_select_range_check = false;
    KeepsHigh keeps_high = KeepsHigh::Marked;
    AlignsLds aligns_lds = AlignsLds::None;
    u8 permuted_lanes = 64;  // the reach of ds_permute and ds_bpermute

    // Waits. A wave stalls before a counter would overflow.
    u8 largest_vmcnt = 63, largest_lgkmcnt = 15;
    bool stores_in_vmcnt = true;
    bool counts_flat_in_order = false;  // a flat access holds its place in both counters, wherever it goes

    // Compute units
    bool has_wave32 = false;
    bool pairs_units = false;  // a workgroup may spread over two
    u8 simd_lanes = 16, waves_per_simd = 10;
    u16 registers_per_simd = 256, register_granule = 4;  // for waves of 64
    u16 scalar_registers_per_simd = 800;                 // 0 where every wave has a full set

    // The driver
    bool has_xnack_mode = true;
    bool runtime_offsets_doorbells = false;
    bool takes_pm4_slots = false;
    bool ignores_fences = false;  // as owners report: see isa/stale_cache.h
    u32 address_config = 0;       // GB_ADDR_CONFIG

    constexpr u32 simds_per_unit() const { return 64 / simd_lanes; }
};

constexpr Features GFX9;

constexpr Features GFX9_WITH_SRAM_ECC = {.half_loads_clear = true};

constexpr Features GFX8 = [] {
    Features chip = GFX9;
    chip.add_writes_carry = chip.m0_limits_lds = true;
    chip.extremes_flush = false;
    chip.keeps_high = Features::KeepsHigh::None;
    chip.aligns_lds = Features::AlignsLds::All;
    chip.largest_vmcnt = 15;
    chip.has_xnack_mode = false;
    chip.runtime_offsets_doorbells = chip.takes_pm4_slots = chip.ignores_fences = true;
    chip.address_config = 0x22011003;  // Polaris 10's
    return chip;
}();

constexpr Features GFX10_1 = [] {
    Features chip = GFX9;
    chip.cmpx_writes_only_exec = chip.buffers_select_range_check = true;
    chip.keeps_high = Features::KeepsHigh::All;
    chip.aligns_lds = Features::AlignsLds::WideAcrossUnits;  // LLVM's FeatureLdsMisalignedBug
    chip.permuted_lanes = 32;
    chip.largest_lgkmcnt = 63;
    chip.stores_in_vmcnt = false;
    chip.counts_flat_in_order = true;  // LLVM's hasFlatLgkmVMemCountInOrder
    chip.has_wave32 = chip.pairs_units = true;
    chip.simd_lanes = 32, chip.waves_per_simd = 20;
    chip.registers_per_simd = 512;
    chip.scalar_registers_per_simd = 0;
    return chip;
}();

constexpr Features GFX10_3 = [] {
    Features chip = GFX10_1;
    chip.aligns_lds = Features::AlignsLds::None;
    chip.waves_per_simd = 16;
    chip.register_granule = 8;
    return chip;
}();

constexpr Features GFX11 = [] {
    Features chip = GFX10_3;
    chip.has_typed_names = chip.packs_work_item_ids = true;
    return chip;
}();

constexpr Features GFX11_WITH_MORE_REGISTERS = [] {
    Features chip = GFX11;
    chip.registers_per_simd = 768, chip.register_granule = 12;
    return chip;
}();

// By the start of a chip's name. The first that matches counts.
constexpr std::pair<std::string_view, const Features*> FEATURES[] = {
    {"gfx8", &GFX8},
    {"gfx9", &GFX9},
    {"gfx101", &GFX10_1},
    {"gfx103", &GFX10_3},
    {"gfx1100", &GFX11_WITH_MORE_REGISTERS},
    {"gfx1101", &GFX11_WITH_MORE_REGISTERS},
    {"gfx1151", &GFX11_WITH_MORE_REGISTERS},
};

// A newer chip, which executes nothing, is to the driver what the newest here is.
constexpr const Features& features_of(std::string_view chip, bool sram_ecc = false) {
    if (sram_ecc) return GFX9_WITH_SRAM_ECC;
    for (const auto& [start, features] : FEATURES)
        if (chip.starts_with(start)) return *features;
    return GFX11;
}
