"""Finds, cleans and judges source code."""
