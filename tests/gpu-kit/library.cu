// A library that is wrong for the GPU in some way, to see how far its error spreads.
#ifdef MANAGED
__managed__ int value;
#else
__device__ int value;
#endif

#ifndef NO_KERNEL
__global__ void kernel()
{
	value = 1;
}

extern "C" int launch()
{
	return cudaLaunchKernel((const void *)kernel, 1, 1, nullptr, 0, nullptr);
}

extern "C" int attributes()
{
	cudaFuncAttributes attributes;

	return cudaFuncGetAttributes(&attributes, (const void *)kernel);
}

extern "C" int copy()
{
	int one = 1;

	return cudaMemcpyToSymbol(value, &one, sizeof(one));
}
#endif
