// Kernels with a planted fault, each with a sound twin, and kernels whose counts are known. They need no
// headers.
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device, always_inline))
#define SHARED(type, name, count)                             \
    __attribute__((shared, aligned(16))) type name##_[count]; \
    auto* const name = (volatile __attribute__((address_space(3))) type*)name##_
#define TWINS(name)                                        \
    KERNEL name##_faulty(int* data) { name<false>(data); } \
    KERNEL name##_sound(int* data) { name<true>(data); }

DEVICE int item() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE int group() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Reported

template <bool sound> DEVICE void early_read(int* data) {
    SHARED(int, numbers, 128);
    numbers[item()] = item();
    if (sound) barrier();
    data[item()] = numbers[item() ^ 64];
}
TWINS(early_read)

// Through a flat pointer.
template <bool sound> DEVICE void early_write(int* data) {
    __attribute__((shared)) volatile int numbers[128];
    numbers[item()] = item();
    barrier();
    data[item()] = numbers[item() ^ 64];
    if (sound) barrier();
    numbers[item()] = -1;
}
TWINS(early_write)

// The twin stores what is there already, as PyTorch's reductions do.
template <bool sound> DEVICE void second_store(int* data) {
    __attribute__((shared)) volatile int numbers[128];
    numbers[item()] = item();
    barrier();
    numbers[item()] = item() + !sound;
    data[item()] = numbers[item() ^ 64];
}
TWINS(second_store)

// The twin's waves write neighbouring bytes, and the same value to one flag.
template <bool sound> DEVICE void two_writers(int* data) {
    SHARED(char, bytes, 129);
    bytes[item() % 64 * 2 + (sound ? item() / 64 : 0)] = item();
    bytes[128] = 1;
    data[item()] = bytes[128];
}
TWINS(two_writers)

template <bool sound> DEVICE void memory_wait(int* data) {
    int first, second;
    asm volatile(
        "flat_load_dword %0, %2\n flat_load_dword %1, %2\n s_waitcnt vmcnt(%3)\n"
        "v_xor_b32 %0, %0, %0\n v_xor_b32 %0, %0, %1\n s_waitcnt vmcnt(0)"
        : "=&v"(first), "=&v"(second)
        : "v"(data), "n"(sound ? 0 : 1));
}
TWINS(memory_wait)

// Scalar loads answer in any order, so even the older of two needs a count of 0.
template <bool sound> DEVICE void scalar_wait(int* data) {
    int first, second;
    asm volatile(
        "s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4\n s_waitcnt lgkmcnt(%3)\n"
        "s_mov_b32 %0, %0\n s_waitcnt lgkmcnt(0)"
        : "=&s"(first), "=&s"(second)
        : "s"(data), "n"(sound ? 0 : 1));
}
TWINS(scalar_wait)

template <bool sound> DEVICE void lds_wait(int* data) {
    SHARED(int, numbers, 128);
    numbers[item()] = 0;
    int first, second;
    asm volatile(
        "ds_read_b32 %0, %2\n ds_read_b32 %1, %2\n s_waitcnt lgkmcnt(%3)\n v_mov_b32 %0, %0\n s_waitcnt "
        "lgkmcnt(0)"
        : "=&v"(first), "=&v"(second)
        : "v"(4 * item()), "n"(sound ? 1 : 2));
}
TWINS(lds_wait)

// From RDNA on, a flat load from memory waits its turn in the counter of LDS too.
#if __GFX8__ || __GFX9__
constexpr int FLAT_PLACES = 0;
#else
constexpr int FLAT_PLACES = 1;
#endif
template <bool sound> DEVICE void flat_wait(int* data) {
    SHARED(int, numbers, 128);
    numbers[item()] = 0;
    int first, second;
    asm volatile(
        "ds_read_b32 %0, %2\n flat_load_dword %1, %3\n s_waitcnt lgkmcnt(%4)\n v_mov_b32 %0, %0\n"
        "s_waitcnt vmcnt(0) lgkmcnt(0)"
        : "=&v"(first), "=&v"(second)
        : "v"(4 * item()), "v"(data), "n"(FLAT_PLACES + !sound));
}
TWINS(flat_wait)

template <bool sound> DEVICE void lds_alignment(int* data) {
    SHARED(int, numbers, 8);
    numbers[0] = 0;
    long pair;
    asm volatile("ds_read_b64 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(pair) : "v"(sound ? 8 : 4));
}
TWINS(lds_alignment)

template <bool sound> DEVICE void scalar_alignment(int* data) {
    int value;
    asm volatile("s_load_dword %0, %1, 0\n s_waitcnt lgkmcnt(0)"
                 : "=&s"(value)
                 : "s"((char*)data + (sound ? 4 : 2)));
}
TWINS(scalar_alignment)

template <bool sound> DEVICE void read_past_lds(int* data) {
    SHARED(int, numbers, 128);
    numbers[item()] = 0;
    barrier();
    data[item()] = numbers[item() + data[item()] + !sound];
}
TWINS(read_past_lds)

template <bool sound> DEVICE void write_past_lds(int* data) {
    SHARED(int, numbers, 128);
    numbers[item() + data[item()] + !sound] = 0;
}
TWINS(write_past_lds)

template <bool sound> DEVICE void read_past_scratch(int* data) {
    volatile int numbers[16];
    numbers[data[item()]] = 0;
    data[item()] = numbers[data[128 + item()] + (sound ? 0 : 1000)];
}
TWINS(read_past_scratch)

template <bool sound> DEVICE void unallocated_register(int* data) {
    if (sound) asm volatile("" ::: "v99");
    asm volatile("v_mov_b32 v99, 0");
}
TWINS(unallocated_register)

// Wrong results. Each of these leaves zeros on a kind GPU.

template <bool sound> DEVICE void fresh_lds(int* data) {
    SHARED(int, numbers, 128);
    if (sound) numbers[item()] = 0;
    data[item()] = numbers[item()];
}
TWINS(fresh_lds)

template <bool sound> DEVICE void fresh_scratch(int* data) {
    volatile int numbers[16];
    numbers[data[item()] + !sound] = 0;
    data[item()] = numbers[data[128 + item()]];
}
TWINS(fresh_scratch)

template <bool sound> DEVICE void fresh_register(int* data) {
    if (sound) asm volatile("v_mov_b32 v40, 0" ::: "v40");
    asm volatile("v_mov_b32 %0, v40" : "=v"(data[item()])::"v40");
}
TWINS(fresh_register)

// The runtime rounds an allocation up to a page, whose second half nothing here writes.
template <bool sound> DEVICE void fresh_memory(int* data) {
    data[item()] = data[(sound ? 128 : 512) + item()];
}
TWINS(fresh_memory)

// Two waves swap numbers through memory.
template <bool sound> DEVICE void in_step(int* data) {
    volatile int* const numbers = data + 128;
    numbers[item()] = 1;
    if (sound) barrier();
    data[item()] = numbers[item() ^ 64] - 1;
}
TWINS(in_step)

// Others

KERNEL note_order(int* data) {
    if (item() % 64 == 0)
        data[1 + __atomic_fetch_add(data, 1, __ATOMIC_RELAXED)] = 16 * group() + item() / 64;
}

KERNEL wait_for_earlier_group(int* data) {
    int before = 0;
    while (group() && !(before = __atomic_load_n(&data[group() - 1], __ATOMIC_ACQUIRE))) {
    }
    __atomic_store_n(&data[group()], before + 1, __ATOMIC_RELEASE);
}

KERNEL reciprocals(float* data) { data[item()] = __builtin_amdgcn_rcpf(item() + 1); }

#if __GFX11__
KERNEL dual_swap(int* data) {
    int first = item(), second = 1000;
    asm volatile("v_dual_mov_b32 %0, %1 :: v_dual_add_nc_u32 %1, 5, %0" : "+{v10}"(first), "+{v11}"(second));
    data[item()] = first - second;
}
#endif

// Counted

template <int stride> DEVICE void use_banks(int* data) {
    SHARED(int, numbers, 64 * 32);
    numbers[stride * item()] = 0;
}
KERNEL spread_over_banks(int* data) { use_banks<1>(data); }
KERNEL share_a_dword(int* data) { use_banks<0>(data); }
KERNEL crowd_a_bank(int* data) { use_banks<32>(data); }

KERNEL multiply_add(float* data) {
    float value = item();
#pragma nounroll
    for (int n = 0; n <= group(); n++)
        asm volatile("v_fma_f32 %0, %0, %0, %0\n v_fma_f32 %0, %0, %0, %0" : "+v"(value));
}

template <int bytes> DEVICE void read_twice(int* data) {
    for (int n = 0; n < 2 * bytes / 4096; n++) ((volatile int*)data)[(1024 * n + 16 * item()) % (bytes / 4)];
}
KERNEL reread_little(int* data) { read_twice<1 << 18>(data); }
KERNEL reread_much(int* data) { read_twice<1 << 22>(data); }
