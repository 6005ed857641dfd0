#include "watch/inspector.h"

#include <bit>

namespace {

// The byte of a lane's data that a store puts at `offset` past its address.
u8 stored_byte(const Wave& wave, const Instruction& instruction, u32 element, u32 lane, u32 offset) {
    const u32 shift = 8 * (offset % 4) + (instruction.opcode->has(WRITES_HIGH) ? 16 : 0);
    return wave.v[instruction.sources[element].value + offset / 4][lane] >> shift;
}

}  // namespace

void Inspector::start_launch(Dispatch& launched) {
    dispatch = &launched;
    reported = 0;
    unallocated = {};
    for (u32 number = dispatch->registers(); number < VECTOR_REGISTERS; number++) unallocated.add(number);
}

void Inspector::start_group(u64 number, u32 waves) {
    group = number, wave_count = waves;
    for (u32 index = 0; index < waves; index++) outstanding[index].start_wave(dispatch->features());
}

void Inspector::found(Finding finding, u64 address, const std::string& message) {
    if (looks_for(finding)) report(*dispatch, group, address, finding, message);
    reported |= 1 << int(finding);
}

void Inspector::check_register(u32 index, u32 number, u64 address) {
    const char letter = number < VECTOR_REGISTERS ? 'v' : 's';
    if (unallocated.has(number) && looks_for(Finding::Register))
        found(Finding::Register, address,
              text("v%u is past the %u vector registers that the kernel has", number, dispatch->registers()));
    if (outstanding[index].pending.has(number) && looks_for(Finding::MissingWait))
        found(Finding::MissingWait, address,
              text("%c%u is used before an s_waitcnt has waited for its load", letter,
                   number % VECTOR_REGISTERS));
}

// The instruction may stand for a series, so this reads each of them again.
void Inspector::find_misused_register(u32 index, const Instruction& instruction, const Effects& effects) {
    if (!looks_for(effects.used.meets(unallocated) ? Finding::Register : Finding::MissingWait)) return;
    for (u64 address = instruction.address, left = effects.count; left; left--) {
        const Disassembler::Line line = dispatch->processor.code.read(address);
        for (const RegisterRange range : registers_in(line.text))
            for (u32 number = range.first; number < range.first + range.count; number++)
                if (effects.used.has(number)) check_register(index, number, address);
        address += line.size;
    }
}

void Inspector::issue(u32 index, Outstanding::Source source, RegisterRange loaded, u64 address) {
    Outstanding& waits = outstanding[index];
    for (u32 number = loaded.first; number < loaded.first + loaded.count; number++) {
        // Two loads to one register need no wait between them if they answer in order.
        const bool overtakes =
            waits.pending.has(number) && (source == Outstanding::Scalar || source != waits.source_of(number));
        if (overtakes || unallocated.has(number)) check_register(index, number, address);
    }
    waits.issue(source, loaded);
}

void Inspector::inspect_access(u32 index, Wave& wave, const Instruction& instruction,
                               const Effects& effects) {
    if (effects.kind == Effects::Wait) return void(outstanding[index].wait(effects));
    if (effects.kind == Effects::ScalarLoad) {
        if (instruction.base && scalar_load_address(wave, instruction) % 4)
            found(Finding::Misaligned, instruction.address,
                  "a scalar load's address is not a multiple of 4, and the chip drops the remainder");
        return issue(index, Outstanding::Scalar, effects.loaded, instruction.address);
    }
    bool in_lds = effects.kind == Effects::LaneExchange || instruction.space == Instruction::Lds;
    if (effects.kind == Effects::Transfer && !goes_only_to_memory(wave, instruction)) {
        for (u32 element = 0; element < elements_of(instruction); element++) {
            const Footprint footprint(wave, instruction, element);
            check_range(wave, instruction, footprint);
            check_alignment(wave, instruction, footprint);
            check_races(index, wave, instruction, element, footprint);
            in_lds |= footprint.lds != 0;
        }
    }
    const bool in_vmcnt = instruction.opcode->has(LOADS) || instruction.result || wave.chip->stores_in_vmcnt;
    const bool in_both = effects.kind == Effects::Transfer && instruction.space == Instruction::Flat &&
                         wave.chip->counts_flat_in_order;
    const RegisterRange none, loaded = wave.exec() ? effects.loaded : none;
    if (in_lds || in_both) issue(index, Outstanding::Lds, in_lds ? loaded : none, instruction.address);
    if (in_vmcnt && (!in_lds || in_both))
        issue(index, Outstanding::Memory, in_lds ? none : loaded, instruction.address);
}

void Inspector::check_range(const Wave& wave, const Instruction& instruction, const Footprint& footprint) {
    const bool reads = instruction.access == Access::Read;
    const Finding finding = reads ? Finding::ReadOutOfRange : Finding::WriteOutOfRange;
    if (!footprint.out_of_range || !looks_for(finding)) return;
    const u32 lane = *LanesOf{footprint.out_of_range};
    found(finding, instruction.address,
          text("lane %u %s ", lane, reads ? "reads" : "writes") +
              (instruction.space == Instruction::Lds
                   ? text("byte %u of LDS, which has %u", footprint.lds_address[lane], lds_limit(wave))
                   : "past the end of its scratch or LDS"));
}

void Inspector::check_alignment(const Wave& wave, const Instruction& instruction,
                                const Footprint& footprint) {
    const u32 alignment = std::bit_ceil(u32(instruction.opcode->bytes));
    const Features::AlignsLds rule = wave.chip->aligns_lds;
    const bool wide_across_units = alignment > 4 && dispatch->spans_two_units();
    if (rule == Features::AlignsLds::None || (rule != Features::AlignsLds::All && !wide_across_units)) return;
    for (u32 lane : LanesOf{footprint.lds})
        if (footprint.lds_address[lane] & (alignment - 1))
            return found(Finding::Misaligned, instruction.address,
                         text("lane %u's address in LDS, %u, is not a multiple of %u, as this chip needs",
                              lane, footprint.lds_address[lane], alignment));
}

// The lanes whose store changes a byte, or repeats one that another wave has stored since the last barrier.
u64 Inspector::telling_stores(u32 index, const Wave& wave, const Instruction& instruction, u32 element,
                              const Footprint& footprint) const {
    u64 lanes = 0;
    for (u32 lane : LanesOf{footprint.lds})
        for (u32 offset = 0; offset < instruction.opcode->bytes && !(lanes >> lane & 1); offset++) {
            const u32 address = footprint.lds_address[lane] + offset;
            lanes |= u64(stored_byte(wave, instruction, element, lane, offset) != wave.lds[address] ||
                         shadow.others_wrote(index, address))
                     << lane;
        }
    return lanes;
}

// An atomic counts as a read: it races with another wave's store, and with nothing else. A store that
// changes no byte does no harm, so all waves may set one flag and then read it.
void Inspector::check_races(u32 index, const Wave& wave, const Instruction& instruction, u32 element,
                            const Footprint& footprint) {
    if (wave_count == 1 || !footprint.lds || !looks_for(Finding::Race)) return;
    const u32 bytes = instruction.opcode->bytes;
    const bool stores = instruction.access == Access::Write && !instruction.opcode->update;
    const u64 lanes = stores ? telling_stores(index, wave, instruction, element, footprint) : footprint.lds;
    const u64 met = stores ? shadow.write(index, footprint.lds_address, lanes, bytes)
                           : shadow.read(index, footprint.lds_address, lanes, bytes);
    for (u32 lane : LanesOf{met}) {
        for (u32 offset = 0; offset < bytes; offset++) {
            const u32 address = footprint.lds_address[lane] + offset;
            const bool after_write = shadow.others_wrote(index, address);
            if (stores ? shadow.others_touched(index, address) &&
                             stored_byte(wave, instruction, element, lane, offset) != wave.lds[address]
                       : after_write && !shadow.wrote(index, address))
                return found(
                    Finding::Race, instruction.address,
                    text("wave %u %s byte %u of LDS, which another wave has %s since the last barrier", index,
                         stores ? "writes" : "reads", address, after_write ? "written" : "read"));
        }
    }
}
