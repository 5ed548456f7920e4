// Enough code for its compressed size to mean something.
template <int N> __global__ void smooth(float *x, int n)
{
	float sum = 0;
#pragma unroll
	for (int i = 0; i < N; i++)
		sum += x[(threadIdx.x * (i + 1) + i * N) % n] / (N + x[i]);
	x[threadIdx.x] = sum;
}

template __global__ void smooth<3>(float *, int);
template __global__ void smooth<5>(float *, int);
template __global__ void smooth<8>(float *, int);
template __global__ void smooth<13>(float *, int);
