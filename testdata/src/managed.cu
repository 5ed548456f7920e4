__managed__ int counter;

__global__ void count()
{
	counter++;
}
