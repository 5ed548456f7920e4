template <typename T> __global__ void add(T *values, T amount)
{
	values[threadIdx.x] += amount;
}

template __global__ void add(int *, int);
template __global__ void add(float *, float);
