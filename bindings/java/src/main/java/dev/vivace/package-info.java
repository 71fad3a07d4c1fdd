/** Runs trained TensorFlow and Keras models on CPUs. Start with {@link dev.vivace.Model}. */
package dev.vivace;
