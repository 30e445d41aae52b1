/* OTHER is 0 on PoCL and 1 elsewhere. It stands for a driver that computes something else. */

__kernel void square(__global float *values) {
    values[get_global_id(0)] *= values[get_global_id(0)];
}

/* A real fault: without BARRIER, a work item reads a sum that its neighbour has yet to write. */
__kernel void sum(__global const float *values, __global float *sums, __local float *scratch) {
    size_t id = get_local_id(0);
    scratch[id] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (id < step)
            scratch[id] += scratch[id + step];
#ifdef BARRIER
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    if (id == 0)
        sums[get_group_id(0)] = scratch[0];
}

__kernel void waves(__global float *out) {
    float x = get_global_id(0) * (M_PI_F / 16);
    out[get_global_id(0)] = sin(x) + 1e-7f * OTHER;
}

/* Large numbers that differ by rounding, and one small number that is wrong. */
__kernel void slope(__global float *out) {
    int id = get_global_id(0);
    out[id] = id * id * (100 + 1e-5f * OTHER) + (OTHER && id == 1 ? 50 : 0);
}

/* Elements from `wrong` on differ. */
__kernel void count(__global int *out, int wrong) {
    int id = get_global_id(0);
    out[id] = -id - (OTHER && id >= wrong);
}

__kernel void add(__global const int *in, __global int *out) {
    out[get_global_id(0)] += in[get_global_id(0)];
}

#if SINGLE
typedef float real;
typedef float3 real3;
#else
typedef long real;
typedef long3 real3;
#endif

struct particle {
    char kind;
    real mass;
    int hits[3];
};

/* Rounding and padding always differ, and so does one member if `wrong` is not 0. */
__kernel void typed(__global real *numbers, __global real3 *points, __global struct particle *particles,
                    int wrong) {
    int id = get_global_id(0);
    numbers[id] = 1e-7f * OTHER + id;
    ((__global float4 *)points)[id] = (float4)(id, 1, 2 + (OTHER && wrong && id == 3), OTHER);
    ((__global char *)&particles[id])[2] = OTHER;
    particles[id].mass = 1 + 1e-6f * OTHER;
    particles[id].hits[1] = 0x40000000 + (OTHER && wrong && id == 5);
}

__kernel void pair(__global float *floats, __global int *integers) {
    floats[get_global_id(0)] = 1 + 1e-6f * OTHER;
    integers[get_global_id(0)] = 1;
}

#if OTHER
typedef int4 tuned;
#else
typedef int tuned;
#endif

__kernel void widen(__global const int *in, __global tuned *out) {
    out[get_global_id(0)] = in[0] + 7;
}

__kernel void opaque(__global void *out) {
    ((__global int *)out)[get_global_id(0)] = 10 + OTHER;
}

#ifdef IMAGES
__kernel void paint(__write_only image2d_t image) {
    int2 at = (int2)(get_global_id(0) % 8, get_global_id(0) / 8);
    write_imagef(image, at, (float4)(0.5f, OTHER && at.x == 3 && at.y == 2, 0, 1));
}
#endif
