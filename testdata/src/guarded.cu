// One kernel that a guard leaves empty before sm_80, between two that are sound.
__global__ void needs_ampere(float *x, int n)
{
#if __CUDA_ARCH__ >= 800
	float sum = 0;
	for (int i = threadIdx.x; i < n; i += blockDim.x)
		sum += x[i] * x[n - i] / (1 + x[i]);
	x[threadIdx.x] = sum;
#endif
}

__global__ void runs_anywhere(float *x, int n)
{
	for (int i = threadIdx.x; i < n; i += blockDim.x)
		x[i] = x[i] / (1 + x[n - i]);
}

__global__ void is_small(float *x)
{
	*x = 0;
}
